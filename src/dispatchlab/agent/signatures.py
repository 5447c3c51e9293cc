"""The reader of a tool's signature, in all the ways that people write one."""

import ast
import contextlib
import copy
import functools
import inspect
import logging
import sys
import typing
from types import ModuleType, SimpleNamespace
from typing import Annotated, Any

from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo

from dispatchlab.agent.registry import Tool

log = logging.getLogger("dispatchlab.agent")

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_WITHOUT_EVALUATING: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    from annotationlib import Format

    _WITHOUT_EVALUATING["annotation_format"] = Format.FORWARDREF


def signature_of(tool: Tool) -> inspect.Signature:
    """Return a tool's signature with each parameter's annotation evaluated.

    The return type is left out. The model never sees it, so it need not exist at run time.
    """
    parameters = [
        parameter.replace(annotation=_evaluated(parameter.annotation, tool))
        for parameter in written_signature(tool).parameters.values()
    ]
    return inspect.Signature(parameters)


def written_signature(tool: Tool) -> inspect.Signature:
    """Return the signature that a model may fill in, without evaluating any annotation."""
    try:
        signature = inspect.signature(tool, **_WITHOUT_EVALUATING)
    except ValueError:
        # Some functions that are written in C do not say what they take.
        signature = inspect.signature(lambda *args, **kwargs: None)
    if not (fixed := fixed_keywords(tool)):
        return signature
    return signature.replace(
        parameters=[p for p in signature.parameters.values() if p.name not in fixed]
    )


def fixed_keywords(tool: Tool) -> dict[str, Any]:
    """Return the arguments that `functools.partial` has set, such as the user who is signed in.

    Python would let a caller replace them. A model must not.
    """
    inner = inspect.unwrap(tool)
    return dict(inner.keywords) if isinstance(inner, functools.partial) else {}


def named_parameters(tool: Tool) -> list[inspect.Parameter]:
    """List the parameters other than `*args` and `**kwargs`, with annotations evaluated.

    `limit: int = Field(5)` comes back as `limit: Annotated[int, Field(5)] = Field(5)`, so that
    the annotation always holds the limits. `field_of` finds the Field.
    """
    named = []
    for parameter in signature_of(tool).parameters.values():
        if isinstance(parameter.default, FieldInfo):
            kind = Any if parameter.annotation is parameter.empty else parameter.annotation
            parameter = parameter.replace(annotation=Annotated[kind, parameter.default])
        if parameter.kind not in _VARIADIC:
            named.append(parameter)
    return named


def docstring_of(tool: Tool) -> str:
    """Return a tool's docstring. A `partial` with none of its own has that of its function."""
    if isinstance(tool, functools.partial) and "__doc__" not in vars(tool):
        return docstring_of(tool.func)
    return inspect.getdoc(tool) or ""


def field_of(parameter: inspect.Parameter) -> FieldInfo | None:
    """Return the pydantic `Field` that decides a parameter's default, if one does."""
    if isinstance(parameter.default, FieldInfo):
        return parameter.default
    if parameter.default is not parameter.empty:
        return None
    notes = getattr(parameter.annotation, "__metadata__", ())
    fields = [note for note in notes if isinstance(note, FieldInfo) and not note.is_required()]
    return fields[-1] if fields else None


def is_required(parameter: inspect.Parameter) -> bool:
    """Say whether a call must give this parameter a value."""
    field = field_of(parameter)
    return field.is_required() if field else parameter.default is parameter.empty


def default_of(parameter: inspect.Parameter) -> Any:
    """Return the value that a parameter has when a call leaves it out."""
    field = field_of(parameter)
    if field is None:
        return parameter.default
    return copy.copy(field.get_default(call_default_factory=True, validated_data={}))


def _evaluated(annotation: Any, tool: Tool) -> Any:
    """Evaluate an annotation, or a part of one, that was written as text."""
    if isinstance(annotation, type):
        return annotation
    function = _function_behind(tool)
    module_names = getattr(function, "__globals__", {})
    holder = SimpleNamespace(__annotations__={"it": annotation})
    found: dict[str, Any] = {}
    while True:
        try:
            return typing.get_type_hints(holder, module_names, found, include_extras=True)["it"]
        except NameError as error:
            if not error.name or error.name in found:
                raise
            module = sys.modules.get(module_names.get("__name__", ""))
            found[error.name] = _type_checkers_name(module, error.name)
        except (AttributeError, SyntaxError, TypeError):
            log.warning("The annotation %r cannot be read, so it allows any value.", annotation)
            return Any


def _function_behind(tool: Any) -> Any:
    """Find the function whose module gives meaning to the names in a tool's annotations."""
    tool = inspect.unwrap(tool)
    if isinstance(tool, functools.partial):
        return _function_behind(tool.func)
    if inspect.isroutine(tool):
        return tool
    return inspect.unwrap(tool.__init__ if inspect.isclass(tool) else tool.__call__)


@functools.lru_cache(maxsize=512)
def _type_checkers_name(module: ModuleType | None, name: str) -> Any:
    """Run the import that a module keeps under TYPE_CHECKING. Give Any if that is no help."""
    with contextlib.suppress(ImportError, KeyError, OSError, PydanticUserError, TypeError):
        names: dict[str, Any] = {"__package__": getattr(module, "__package__", None)}
        exec(_imports_in(module)[name], names)
        if inspect.isclass(names[name]):
            TypeAdapter(names[name])
        return names[name]
    log.warning("The type %s is not available at run time, so it allows any value.", name)
    return Any


def _imports_in(module: Any) -> dict[str, str]:
    """Map each name that a module imports to a statement that imports just that name."""
    statements = {}
    for node in ast.walk(ast.parse(inspect.getsource(module))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                statements[alias.asname or alias.name.partition(".")[0]] = ast.unparse(single)
    return statements
