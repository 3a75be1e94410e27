/** Node's flags for a process that takes the defaults of a container with this much memory. Nothing enforces it. */
export function containerFlags(bytes: number): string[] {
  // Node gives the heap half of a small container.
  return [
    `--import=data:text/javascript,process.constrainedMemory=()=>${bytes}`,
    `--max-old-space-size=${bytes >>> 21}`,
  ];
}
