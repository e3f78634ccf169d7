import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";

const katex = signal<typeof import("katex").default | null>(null);
let requested = false;

/** KaTeX is larger than the rest of the page, so it comes after the first picture. */
async function load() {
  requested = true;
  const href = `static/${document.documentElement.dataset.formulas}`;
  const sheet = Object.assign(document.createElement("link"), { rel: "stylesheet", href });
  const styled = new Promise((resolve) => sheet.addEventListener("load", resolve));
  document.head.append(sheet);
  const [module] = await Promise.all([import("katex"), styled]);
  katex.value = module.default;
}

/** Typesetting a whole card at once would drop a frame, so a card that changes takes a line a frame. */
const turns = new Map<HTMLElement, () => void>();

function takeTurn() {
  const [[element, typeset] = []] = turns;
  if (element) turns.delete(element);
  typeset?.();
  if (turns.size) requestAnimationFrame(takeTurn);
}

/** One line of TeX. It shrinks rather than overflows. While `hurried`, screen readers are spared its MathML. */
export function Formula({ tex, hurried }: { tex: string; hurried?: boolean }) {
  const line = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    if (!requested) setTimeout(() => requested || load(), 30);
    const element = line.current as HTMLElement;
    const typeset = () =>
      katex.value?.render(tex, element, {
        output: hurried ? "html" : "htmlAndMathml",
        throwOnError: false,
        strict: false,
        trust: ({ command }) => command === "\\htmlClass",
      });
    turns.delete(element);
    if (!element.firstChild) return void typeset();
    if (!turns.size) requestAnimationFrame(takeTurn);
    turns.set(element, typeset);
  }, [tex, hurried, katex.value]);
  useLayoutEffect(() => {
    const element = line.current as HTMLElement;
    const parent = element.parentElement as HTMLElement;
    const fit = new ResizeObserver(() => {
      element.style.scale = String(Math.min(1, parent.clientWidth / element.offsetWidth));
    });
    fit.observe(element);
    fit.observe(parent);
    return () => fit.disconnect();
  }, []);
  return (
    <div class="formula">
      <span ref={line} />
    </div>
  );
}
