"""Saves a scene of each lab that has none yet for this format version. Saved ones are never made again."""

import gzip
from pathlib import Path

from chalknet.engine.scene import VERSION, scene_of
from chalknet.engine.session import Session
from chalknet.labs.catalog import labs
from chalknet.labs.edits import AddPoints

FOLDER = Path(__file__).parents[1] / "tests" / "fixtures" / "scenes"


def main() -> None:
    for lab_id, lab_type in labs().items():
        file = FOLDER / f"v{VERSION}" / f"{lab_id}.json.gz"
        if file.exists():
            continue
        session = Session(lab_type.start(seed=1))
        session.run.advance(3)
        if lab_type.tasks:
            session.apply(AddPoints(xy=[(0.25, -0.5)]))
        session.run.advance(4)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(gzip.compress(scene_of(session).model_dump_json().encode(), mtime=0))


if __name__ == "__main__":
    main()
