/** A scene travels after the # of a link, so it reaches no server's log and opens on any chalknet. */
import { call } from "../api";
import { embedded } from "../options";
import { attempt, lab } from "../store";

const PREFIX = "#scene=";

export function openLinkedScene() {
  if (!location.hash.startsWith(PREFIX)) return;
  const packed = new Blob([location.hash.slice(PREFIX.length)]);
  // From here on a reload returns to the visitor's own moment. An embedded lab starts over instead.
  if (!embedded) history.replaceState(null, "", location.pathname + location.search);
  attempt(() => call("link", packed));
}

export function addressOf(packed: string, options: Record<string, string[]>, embed: boolean): string {
  const lists = Object.entries(options).flatMap(([name, list]) => (list.length ? [`${name}=${list.join()}`] : []));
  const query = [...(embed ? ["embed"] : []), ...lists].join("&");
  return `${document.baseURI}labs/${lab.value.entry.id}${query && `?${query}`}${PREFIX}${packed}`;
}
