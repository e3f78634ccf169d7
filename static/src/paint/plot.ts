import type { Panel } from "../protocol";
import type { Labels } from "./labels";
import type { Projection } from "./projection";
import type { Surface } from "./surface";
import type { Theme } from "./theme";

export type Mark = Panel["marks"][number];

/** All that painting one mark needs. */
export interface Plot {
  surface: Surface;
  projection: Projection;
  theme: Theme;
  /** Multiplies every size, for a large screen or a projector. */
  magnify: number;
  labels: Labels;
}

export const dashOf = (dashed: boolean, magnify: number) => (dashed ? [7 * magnify, 5 * magnify] : undefined);
