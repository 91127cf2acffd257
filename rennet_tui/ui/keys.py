"""Which key does what: the actions' own keys, under the user's."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from textual import keys as textual_keys
from textual.binding import Binding

from rennet_tui.engine.settings import setting_place
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line
from rennet_tui.ui.extension import Action

MODIFIERS = ("alt", "ctrl", "shift", "super")
NAMED = ("enter", "backspace")
"""Keys that Textual would show as a symbol."""


class Keys:
    """`bindings` are the widgets' own. A key that the user gives away leaves its old action."""

    def __init__(
        self,
        actions: Iterable[Action],
        bindings: Mapping[str, list[Binding]],
        remapped: Mapping[str, str],
    ) -> None:
        self.actions = {action.id: action for action in actions}
        self.bindings = bindings
        own = {name: alike[0].key for name, alike in bindings.items()}
        own |= {action.id: action.keys for action in self.actions.values()}
        chosen = _checked(remapped, list(own))
        taken = {key for keys in chosen.values() for key in keys}
        self._keys = {
            name: chosen.get(name, [key for key in _names(keys) if key not in taken])
            for name, keys in own.items()
        }
        self._by_key = {
            key: self.actions[name] for name in self.actions for key in self._keys[name]
        }
        self.keymap = {
            str(binding.id): ",".join(self._keys[name]) or "unbound"
            for name, alike in bindings.items()
            for binding in alike
            if self._keys[name] != _names(own[name])
        }
        """What has changed in the widgets' bindings, for `set_keymap`."""

    def action_for(self, key: str) -> Action | None:
        return self._by_key.get(key)

    def binding_for(self, key: str) -> str | None:
        return next((name for name in self.bindings if key in self._keys[name]), None)

    def description(self, name: str) -> str:
        return (self.actions.get(name) or self.bindings[name][0]).description

    def of(self, name: str) -> list[str]:
        return self._keys.get(name, [])

    def labels(self, name: str) -> list[str]:
        return [_label(key) for key in self.of(name)]

    def label(self, name: str) -> str:
        """The action's first key, as the user would type it."""
        return next(iter(self.labels(name)), "(no key)")


def _names(keys: str) -> list[str]:
    """Textual's names for them, such as `question_mark` for `?`."""
    listed = "comma" if keys == "," else keys
    return [binding.key for binding in Binding.make_bindings([(listed, "")])] if listed else []


def _label(key: str) -> str:
    return key if "+" in key or key in NAMED else textual_keys.format_key(key)


def _checked(remapped: Mapping[str, str], known: Sequence[str]) -> dict[str, list[str]]:
    chosen: dict[str, list[str]] = {}

    def wrong(name: str, why: str) -> RennetError:
        return RennetError(one_line(f"{setting_place(['keys', name])}: keys.{name}: {why}"))

    for name, keys in remapped.items():
        if name not in known:
            near = get_close_matches(name.lower(), known, n=1)
            advice = f"did you mean {near[0]}?" if near else "the help screen lists them."
            raise wrong(name, f"no such action; {advice}")
        typed = [","] if keys.strip() == "," else filter(None, map(str.strip, keys.split(",")))
        chosen[name] = []
        for key in typed:
            if (spelt := _spelt(key)) is None:
                raise wrong(name, f"'{key}' is no key; write one such as x, X, ctrl+x or f2.")
            if other := next((other for other in chosen if spelt in chosen[other]), None):
                raise wrong(name, f"'{key}' is already given to {other}.")
            chosen[name].append(spelt)
    return chosen


def _spelt(key: str) -> str | None:
    """The name under which the terminal's event for this key arrives."""
    if len(key) == 1:
        return _names(key)[0]
    *modifiers, last = key.lower().split("+")
    named = last in {known.value for known in textual_keys.Keys}
    if not set(modifiers) <= set(MODIFIERS) or not (named or textual_keys.key_to_character(last)):
        return None
    if modifiers == ["shift"] and len(last) == 1:
        return last.upper()
    return "+".join([*sorted(modifiers), *_names(last)])
