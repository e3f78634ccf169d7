"""The list of labs, for the gallery and the lab menu."""

from fastapi import APIRouter

from chalknet.engine.descriptions import LabEntry, lab_entry
from chalknet.labs.catalog import labs

router = APIRouter(prefix="/api")
PAGE_TYPES = (LabEntry,)


@router.get("/labs")
def list_labs() -> list[LabEntry]:
    return [lab_entry(lab) for lab in labs().values()]
