/** Colors live in styles/theme.css. This reads them for the canvas. */
import { computed, signal } from "@preact/signals";
import type { Points } from "../protocol";

export type Role = Points["role"];
export type Theme = Record<Role | "grid" | "muted", string> & { dark: boolean };
export type Rgb = [number, number, number];

const KEY = "chalknet-theme";
const NAMES = ["ink", "update", "theory", "before", "faint", "alert", "paper", "grid", "muted"];
const CLASSES = 10;

export const dark = signal(localStorage.getItem(KEY) === "dark");
document.documentElement.classList.toggle("dark", dark.value);

export function toggleDark() {
  document.documentElement.classList.toggle("dark", !dark.value);
  localStorage.setItem(KEY, dark.value ? "light" : "dark");
  dark.value = !dark.value;
}

export const classRole = (index: number) => `class${index % CLASSES}` as Role;

export const theme = computed(() => {
  const isDark = dark.value;
  const style = getComputedStyle(document.documentElement);
  const names = [...NAMES, ...Array.from({ length: CLASSES }, (_, index) => classRole(index))];
  const colors = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
  return { ...colors, dark: isDark } as Theme;
});

/** Rises when a font has loaded, so that canvases are lettered again. */
export const fontsLoaded = signal(0);
document.fonts.addEventListener("loadingdone", () => fontsLoaded.value++);

export function rgb(hex: string): Rgb {
  const digits = hex.length === 4 ? hex.replace(/\w/g, "$&$&") : hex;
  return [1, 3, 5].map((at) => Number.parseInt(digits.slice(at, at + 2), 16)) as Rgb;
}

export const mix = (from: Rgb, to: Rgb, share: number) =>
  from.map((channel, index) => Math.round(channel + share * (to[index] - channel))) as Rgb;
