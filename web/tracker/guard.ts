/** Wraps `action` so that its failure is a warning on the console, never an exception in the host page. */
export function guarded<Args extends unknown[]>(action: (...args: Args) => void): (...args: Args) => void {
  return (...args): void => {
    try {
      action(...args);
    } catch (error) {
      warn(error);
    }
  };
}

export function warn(problem: unknown): void {
  console.warn("Footfall:", problem);
}
