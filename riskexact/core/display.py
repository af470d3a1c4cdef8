"""How results show in Jupyter and in `sympy.latex`."""

from riskexact.core.values import Value


class Displayed:
    """A result that can be shown as a few equations."""

    __slots__ = ()

    def equations(self) -> list[tuple[str, Value]]:
        """The left side of each equation in LaTeX, and its exact right side."""
        raise NotImplementedError

    def _latex(self, printer: object) -> str:
        from riskexact.presentation.notebook import in_full

        return in_full(self.equations())

    def _repr_latex_(self) -> str | None:
        from riskexact.presentation.notebook import abbreviated

        return abbreviated(self.equations())
