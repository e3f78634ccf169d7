"""The people in a class. They have no accounts: a phone keeps a token, and the class sees a nickname."""

import secrets
from collections.abc import Container
from typing import Literal

from pydantic import BaseModel, Field

Standing = Literal["active", "muted", "removed"]
"""A muted student may watch. The points and answers of either do not count."""

_QUALITIES = """Agile Amber Bold Brave Breezy Bright Calm Clever Cosmic Curious Daring Eager Fleet Friendly Gentle
Glad Golden Happy Honest Jolly Keen Kind Lively Loyal Lucky Lunar Mellow Merry Mighty Nimble Noble Patient Plucky Polar
Quick Quiet Radiant Ready Silver Solar Spry Steady Sunny Swift Tidy Vivid Wise Witty"""
_ANIMALS = """Alpaca Antelope Badger Bison Condor Crane Dolphin Eagle Egret Elk Falcon Finch Fox Gazelle Gecko Hare
Hedgehog Heron Ibex Ibis Jaguar Kestrel Koala Lark Lemur Llama Lynx Magpie Marmot Marten Moose Narwhal Newt Ocelot Orca
Osprey Otter Owl Panda Pelican Penguin Puffin Quokka Raven Robin Sparrow Tiger Wren"""


class Student(BaseModel):
    number: int
    nickname: str
    token: str = Field(default_factory=lambda: secrets.token_urlsafe(18))
    standing: Standing = "active"
    sandbox: str | None = None
    """The key of their private room."""


def new_nickname(taken: Container[str]) -> str:
    """There are 2,304, well over the size of the largest class."""
    while (name := f"{secrets.choice(_QUALITIES.split())} {secrets.choice(_ANIMALS.split())}") in taken:
        pass
    return name
