import { render } from "preact";
import { catalog, loadCatalog } from "./api";
import { connect } from "./connection";
import { Gallery } from "./page/Gallery";
import { LabPage } from "./page/LabPage";
import { JoinPage } from "./room/JoinPage";
import { attempt } from "./store";

const route = location.pathname.slice(new URL(document.baseURI).pathname.length);
const lab = decodeURIComponent(route.match(/^labs\/([^/]+)$/)?.[1] ?? "");

if (lab) connect(lab);
if (route !== "join") {
  attempt(async () => {
    await loadCatalog();
    // A mistyped address leads to the labs that come closest.
    if (lab && !catalog.value.some(({ id }) => id === lab)) {
      location.replace(new URL(`?${new URLSearchParams({ search: lab })}`, document.baseURI));
    }
  });
}
render(
  lab ? <LabPage /> : route === "join" ? <JoinPage /> : <Gallery />,
  document.getElementById("app") as HTMLElement,
);
