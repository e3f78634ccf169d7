import { contours } from "d3-contour";
import type { Cells, Field, Tiles } from "../protocol";
import { pixelsOf, valuesOf } from "./palettes";
import { dashOf, type Plot } from "./plot";
import type { Projection } from "./projection";
import { blankCanvas, type Rect } from "./surface";

/** By size, because resizing a canvas costs more than filling it. */
const scratches = new Map<string, CanvasRenderingContext2D>();

/** The rows come bottom first, and an image wants them top first. */
function imageOf(pixels: Uint32Array, columns: number): HTMLCanvasElement {
  const rows = pixels.length / columns;
  const image = new ImageData(columns, rows);
  const flipped = new Uint32Array(image.data.buffer);
  for (let row = 0; row < rows; row++) {
    flipped.set(pixels.subarray(row * columns, (row + 1) * columns), (rows - 1 - row) * columns);
  }
  const size = `${columns}×${rows}`;
  if (scratches.size > 40) scratches.clear();
  const scratch = scratches.get(size) ?? blankCanvas(columns, rows);
  scratches.set(size, scratch);
  scratch.putImageData(image, 0, 0);
  return scratch.canvas;
}

export function gridOf({ palette, values: { shape } }: Field | Tiles): number[] {
  return palette === "rgb" ? shape.slice(-3, -1) : shape.slice(-2);
}

export function fieldBox({ extent: [left, right, bottom, top] }: Field, projection: Projection): Rect {
  return projection.box(left, bottom, right, top);
}

export function paintField(mark: Field, { surface, projection, theme, magnify }: Plot) {
  const [rows, columns] = gridOf(mark);
  const box = fieldBox(mark, projection);
  const { data } = mark.values;
  if (!data.length) return;
  const filled = mark.filled && mark.palette !== "none";
  if (filled) {
    const image = imageOf(pixelsOf(mark, theme, mark.smooth), columns);
    surface.image(image, { x: 0, y: 0, width: columns, height: rows }, box, mark.smooth, mark.opacity);
  }
  const style = { stroke: theme[mark.role], width: mark.width * magnify, dash: dashOf(mark.dashed, magnify) };
  const decoded = valuesOf(mark);
  const plane: number[] = new Array(rows * columns);
  for (let start = 0; mark.levels.length && start < data.length; start += plane.length) {
    for (let cell = 0; cell < plane.length; cell++) plane[cell] = decoded[data[start + cell]];
    for (const level of mark.levels) {
      const rings = contours().size([columns, rows]).contour(plane, level).coordinates.flat();
      surface.shape(
        (pen) => {
          for (const ring of rings) {
            let drawing = false;
            for (const [x, y] of ring) {
              // d3 closes each region along the field's edge, which is no part of the contour.
              const inside = x > 0 && x < columns && y > 0 && y < rows;
              const [across, down] = [box.x + (box.width * x) / columns, box.y + box.height * (1 - y / rows)];
              if (inside) pen[drawing ? "lineTo" : "moveTo"](across, down);
              drawing = inside;
            }
          }
        },
        { ...style, opacity: filled ? 1 : mark.opacity },
      );
    }
  }
}

export function tileSide({ room: [across, up] }: Tiles, projection: Projection): number {
  const { width, height } = projection.box(0, 0, across, up);
  return Math.floor(Math.min(width, height));
}

export function paintTiles(mark: Tiles, { surface, projection, theme, magnify, labels }: Plot) {
  if (!mark.values.data.length) return;
  const [rows, columns] = gridOf(mark);
  const sheet = imageOf(pixelsOf(mark, theme, false), columns);
  const centers = projection.pixels(mark.xy);
  const side = tileSide(mark, projection);
  const frame = { stroke: theme[mark.role], width: mark.width * magnify, opacity: mark.opacity };
  for (let tile = 0; 2 * tile < centers.length; tile++) {
    const [x, y] = [Math.round(centers[2 * tile] - side / 2), Math.round(centers[2 * tile + 1] - side / 2)];
    const from = { x: 0, y: sheet.height - (tile + 1) * rows, width: columns, height: rows };
    surface.image(sheet, from, { x, y, width: side, height: side }, mark.smooth, mark.opacity);
    surface.shape((pen) => pen.rect(x - 0.5, y - 0.5, side + 1, side + 1), frame);
    labels.avoid({ x, y, width: side, height: side });
  }
}

const SQUARE = [-1, -1, 1, -1, 1, 1, -1, 1].map((reach) => reach / 2);
const HEXAGON = [0, 1, 2, 3, 4, 5].flatMap((corner) =>
  [Math.sin, Math.cos].map((part) => part((corner * Math.PI) / 3) / Math.sqrt(3)),
);

export function paintCells(mark: Cells, { surface, projection, theme }: Plot) {
  const centers = projection.pixels(mark.xy);
  const unit = projection.box(0, 0, 1, 1);
  // A pixel of overlap hides the seams between cells.
  const [width, height] = [unit.width + 1, unit.height + 1];
  const corners = mark.shape === "hex" ? HEXAGON : SQUARE;
  pixelsOf(mark, theme, false).forEach((pixel, cell) => {
    const fill = `rgb(${pixel & 255},${(pixel >> 8) & 255},${(pixel >> 16) & 255})`;
    const [x, y] = [centers[2 * cell], centers[2 * cell + 1]];
    surface.shape(
      (pen) => {
        for (let at = 0; at < corners.length; at += 2) {
          pen[at ? "lineTo" : "moveTo"](x + width * corners[at], y + height * corners[at + 1]);
        }
      },
      { fill, opacity: mark.opacity },
    );
  });
}
