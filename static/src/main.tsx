import { render } from "preact";
import { loadCatalog } from "./api";
import { connect } from "./connection";
import { Gallery } from "./page/Gallery";
import { LabPage } from "./page/LabPage";
import { JoinPage } from "./room/JoinPage";
import { attempt } from "./store";

const route = location.pathname.slice(new URL(document.baseURI).pathname.length);
const lab = route.match(/^labs\/([^/]+)$/)?.[1];

if (lab) connect(decodeURIComponent(lab));
if (route !== "join") attempt(loadCatalog);
render(
  lab ? <LabPage /> : route === "join" ? <JoinPage /> : <Gallery />,
  document.getElementById("app") as HTMLElement,
);
