import { useSignal } from "@preact/signals";
import { byChapter, catalog } from "../api";
import { dark, toggleDark } from "../paint/theme";
import { Brand } from "./Header";
import { IconButton } from "./Icon";
import { Notice } from "./Notices";

const lessonAddress = (chapter: string) =>
  `labs/${catalog.value.find((lab) => lab.chapter === chapter)?.id}?${new URLSearchParams({ lesson: chapter })}`;

export function Gallery() {
  const query = useSignal(new URLSearchParams(location.search).get("search") ?? "");
  const words = query.value.toLowerCase().split(/\s+/);
  const found = catalog.value.filter(({ id, title, chapter, summary }) =>
    words.every((word) => `${id} ${title} ${chapter} ${summary}`.toLowerCase().includes(word)),
  );
  return (
    <div class="gallery">
      <header class="bar">
        <Brand />
        <nav aria-label="Actions">
          <IconButton icon="theme" label="Dark or light" class="quiet" onClick={toggleDark} />
        </nav>
      </header>
      <main>
        <div class="welcome">
          <div>
            <h1>Watch neural networks learn</h1>
            <p>Pick a lab, click to add points, and press Play. Every step can be slowed, explained and rewound.</p>
          </div>
          <input
            type="search"
            aria-label="Search the labs"
            placeholder={`Search ${catalog.value.length} labs`}
            value={query}
            onInput={({ currentTarget }) => (query.value = currentTarget.value)}
            onKeyDown={({ key }) => key === "Enter" && found.length && location.assign(`labs/${found[0].id}`)}
          />
        </div>
        <div class="chapters">
          {byChapter(found).map(([chapter, labs]) => (
            <section key={chapter} style={{ "--labs": labs.length }}>
              <header>
                <h2>{chapter}</h2>
                <a href={lessonAddress(chapter)} aria-label={`Teach the lesson: ${chapter}`}>
                  Teach the lesson
                </a>
              </header>
              <ul>
                {labs.map(({ id, title, summary }) => (
                  <li key={id}>
                    <a class="card" href={`labs/${id}`}>
                      <div
                        class="thumbnail"
                        style={{ backgroundImage: `url(static/thumbnails/${id}${dark.value ? "-dark" : ""}.webp)` }}
                      />
                      <h3>{title}</h3>
                      <p>{summary}</p>
                    </a>
                  </li>
                ))}
              </ul>
            </section>
          ))}
        </div>
        {catalog.value.length > 0 && !found.length && (
          <p role="status">
            No lab matches “{query}”. <a href="./">Show all the labs</a>
          </p>
        )}
      </main>
      <Notice />
    </div>
  );
}
