/** Paints one panel: its title, legend, axes and marks. */
import type { Panel } from "../protocol";
import { axisMargins, paintAxes } from "./axes";
import { paintCells, paintField, paintTiles } from "./fields";
import { paintEdges, paintLattice } from "./graphs";
import { Labels } from "./labels";
import { layOutLegend, paintLegend } from "./legend";
import { paintArrows, paintBoundary, paintBoxes, paintLines, paintRule } from "./lines";
import type { Mark, Plot } from "./plot";
import { paintPoints, paintText } from "./points";
import { type Camera, Projection } from "./projection";
import { type Surface, textWidth } from "./surface";
import type { Theme } from "./theme";

const PAINTERS: { [Kind in Mark["kind"]]: (mark: Extract<Mark, { kind: Kind }>, plot: Plot) => void } = {
  arrows: paintArrows,
  boundary: paintBoundary,
  boxes: paintBoxes,
  cells: paintCells,
  edges: paintEdges,
  field: paintField,
  lattice: paintLattice,
  lines: paintLines,
  points: paintPoints,
  rule: paintRule,
  text: paintText,
  tiles: paintTiles,
};

export interface Setting {
  width: number;
  height: number;
  magnify: number;
  theme: Theme;
  camera: Camera;
  /** Only the marks, edge to edge, as for a thumbnail. */
  bare?: boolean;
}

export function paintPanel(surface: Surface, panel: Panel, setting: Setting): Plot {
  const { width, height, magnify, theme, bare } = setting;
  const pad = bare ? 0 : 8 * magnify;
  const margins = bare ? { left: 0, bottom: 0, right: 0 } : axisMargins(panel, magnify);
  const title = bare ? "" : panel.title;
  const heading = pad + (title ? 20 * magnify : 0);
  // The stage's legend floats over it, so that the data never shifts when an entry comes or goes.
  const floating = panel.editable && !panel.z;
  const room = width - 2 * pad - (floating ? margins.left + 3 * pad : 0);
  const legend = layOutLegend(bare ? [] : panel.marks, room, magnify);
  const top =
    heading +
    (floating || !legend.height ? 0 : legend.height + 4 * magnify) +
    (title ? (legend.height && !floating ? 2 : 7) * magnify : 0);
  const area = {
    x: Math.round(pad + margins.left),
    y: Math.round(top),
    width: Math.round(Math.max(10, width - 2 * pad - margins.left - margins.right)),
    height: Math.round(Math.max(10, height - top - 0.75 * pad - margins.bottom)),
  };
  const projection = new Projection(panel, area, setting.camera);
  const plot = { surface, projection, theme, magnify, labels: new Labels() };

  if (title) {
    const size = magnify * Math.min(13, (13 * (width - 5 * pad)) / textWidth(title, 13 * magnify, true));
    surface.text(title, 1.4 * pad, pad + 9 * magnify, { size, color: theme.ink, bold: true, align: "left" });
  }
  if (!bare) paintAxes(plot);
  // A dot at the end of a curve may sit on the plot's edge, and should show whole.
  const spill = panel.editable || bare ? 0 : Math.round(5 * magnify);
  const loose = {
    x: area.x - spill,
    y: area.y - spill,
    width: area.width + 2 * spill,
    height: area.height + 2 * spill,
  };
  for (const mark of panel.marks) {
    const whole = mark.kind === "points" || mark.kind === "text" || mark.kind === "tiles";
    surface.clipped(whole ? loose : area, () => PAINTERS[mark.kind](mark as never, plot));
  }
  if (floating && legend.height) {
    const card = { x: area.x + pad, y: area.y + pad, width: legend.width + 2 * pad, height: legend.height + pad };
    surface.shape((pen) => pen.rect(card.x, card.y, card.width, card.height), { fill: theme.paper, opacity: 0.88 });
    paintLegend(legend, { x: card.x + pad, y: card.y + pad / 2 }, plot);
    plot.labels.avoid(card);
  } else {
    paintLegend(legend, { x: 1.4 * pad, y: heading }, plot);
  }
  if (!bare) plot.labels.paint(surface, area, magnify, theme.paper);
  return plot;
}
