"""The page's JavaScript modules as one script, since a browser loads no modules from a file:// address."""

import re
from graphlib import TopologicalSorter
from importlib.resources import files

# The only forms that the modules use, as ESLint's configuration ensures.
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|class|function\*?) (\w+))", re.MULTILINE)


def asset(name: str) -> str:
    """The text of a file in assets/."""
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def bundled(entry: str) -> str:
    """The entry module and all that it imports, each in a scope of its own and after those that it needs."""
    imports: dict[str, list[str]] = {}
    waiting = [entry]
    for name in waiting:
        if name not in imports:
            imports[name] = [module for _, module in _IMPORT.findall(asset(f"{name}.js"))]
            waiting += imports[name]
    return "\n".join(["const modules = {};", *map(_scoped, TopologicalSorter(imports).static_order())])


def _scoped(name: str) -> str:
    source = asset(f"{name}.js")
    body = _EXPORT.sub("", _IMPORT.sub(r"const \1 = modules.\2;", source))
    return f"modules.{name} = (() => {{\n{body}return {{ {', '.join(_EXPORT.findall(source))} }};\n}})();\n"
