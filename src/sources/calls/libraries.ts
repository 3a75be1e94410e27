import { isRecord } from "../../model/values.ts";

const PHONE_SDK = /\b(ios|iphone|android|swift|kotlin|flutter|react-native|unity|xamarin)\b/i;
const SERVER_SDK = /\b(node|python|ruby|go|php|java|jdk|server|edge|rs|rust|elixir|dotnet|net|csharp)\b/i;

export function isFromPhoneSdk(call: unknown): boolean {
  return PHONE_SDK.test(libraryOf(call));
}

export function isFromServerSdk(call: unknown): boolean {
  return SERVER_SDK.test(libraryOf(call));
}

/** The name of the SDK that made a call, or empty. */
export function libraryOf(call: unknown): string {
  if (!isRecord(call)) return "";
  const context = isRecord(call.context) ? call.context : {};
  const properties = isRecord(call.properties) ? call.properties : {};
  // Segment's, its warehouse's, PostHog's, Mixpanel's and Amplitude's.
  const library = context.library ?? context.library_name ?? properties.$lib ?? properties.mp_lib ?? call.library;
  const name = isRecord(library) ? library.name : library;
  return typeof name === "string" ? name : "";
}
