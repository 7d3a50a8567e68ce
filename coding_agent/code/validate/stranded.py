"""Definitions whose last use a patch takes away: the sign of a feature that was cut out."""

import re

from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code, is_test
from coding_agent.code.outline import Unit


async def stranded(patch: Patch) -> list[Unit]:
    found = []
    for path in filter(is_own_code, patch.changed):
        old, new = patch.original(path), patch.document(path)
        for name in dict.fromkeys(re.findall(r"[\w$]+", old.text)):
            if len(new.lines_using(name)) < len(old.lines_using(name)):
                users = [user for user in await patch.mentioning(name, path) if not is_test(user.path)]
                if len(users) == 1 and len(users[0].lines_using(name)) == 1 and (unit := users[0].named(name)):
                    found.append(unit)
    return found
