import type { Action } from "../protocol";

export function DownloadButton({ action }: { action: Action }) {
  return <span>{action.label}</span>;
}
