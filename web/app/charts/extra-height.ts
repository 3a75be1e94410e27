import { createContext } from "react";

/** The pixels that a tall card adds to the charts inside it. */
export const ExtraHeight = createContext(0);
