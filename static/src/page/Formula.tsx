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

/** One line of TeX. It shrinks rather than overflows. */
export function Formula({ tex }: { tex: string }) {
  const line = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    if (!requested) setTimeout(() => requested || load(), 30);
    const element = line.current as HTMLElement;
    katex.value?.render(tex, element, {
      throwOnError: false,
      strict: false,
      trust: ({ command }) => command === "\\htmlClass",
    });
  }, [tex, katex.value]);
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
