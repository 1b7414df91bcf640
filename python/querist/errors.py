"""What the package raises."""

from collections.abc import Mapping

from querist.outcome import Outcome
from querist.policy import Turn


class QueristError(Exception):
    pass


class InputError(QueristError, ValueError):
    """Bad usage or input."""


class UnknownEpisode(InputError):
    """No `reset` has opened an episode of that number."""


class EpisodeEnded(InputError):
    """The episode is over, or was closed."""


class Incomplete(QueristError):
    """A run is unfinished, or something has stopped the environment, such as its spending limit."""

    # What the other episodes of a batch's step gave.
    results: Mapping[int, Turn | Outcome] = {}


class ChildDied(QueristError):
    """The process behind an environment or a command is gone, and any open episodes with it."""
