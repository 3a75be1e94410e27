import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { beginOpenId } from "../../api/login.ts";
import { Button } from "../../kit/button.tsx";
import { Notice } from "../../kit/states.tsx";

/** Kept in the tab, so that neither the server nor the provider sees the address, or can choose another. */
const RETURN_KEY = "footfall-return-to";

export function OpenIdButton(): ReactNode {
  const { mutate, isPending, error } = useMutation({
    mutationFn: beginOpenId,
    onSuccess(url) {
      sessionStorage.setItem(RETURN_KEY, location.hash);
      location.assign(url);
    },
  });
  return (
    <>
      <Button tone="primary" isPending={isPending} onPress={() => mutate()}>
        Use single sign-on
      </Button>
      {error && <Notice tone="bad">{error.message}</Notice>}
    </>
  );
}

/** The address at which the button was pressed. */
export function takeReturnAddress(): string {
  const hash = sessionStorage.getItem(RETURN_KEY);
  sessionStorage.removeItem(RETURN_KEY);
  return hash || "#/";
}

export function Or(): ReactNode {
  return <p className="muted small or">or</p>;
}
