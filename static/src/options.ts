/** What a link asks the page to hide or lock. It tidies an exercise; it is not a guard. */
const query = new URLSearchParams(location.search);
const listed = (name: string) => new Set(query.get(name)?.split(",") ?? []);

export const embedded = query.has("embed");
/** Only the marks, with no axes or titles: how the gallery's thumbnails are made. */
export const bare = query.has("bare");
/** Parts of the page (data, settings, experiments, tools, card, transport), or settings by name. */
export const hidden = listed("hide");
/** data, settings, or settings by name. */
export const locked = listed("lock");
