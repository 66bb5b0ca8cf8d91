"""What the twins need of PyTorch and of JAX where the two differ, as each does it best."""

from collections.abc import Callable
from typing import Any

Array = Any


class Library:
    xp: Any  # the module, for the functions that both spell alike

    def at_least(self, x: Array, low: float) -> Array:
        return self.xp.clip(x, low, None)

    def dot(self, a: Array, b: Array) -> Array:
        """Return the real part of the inner product, in a form that a compiler fuses."""
        return (a.conj() * b).real.sum()

    def phasor(self, angle: Array) -> Array:
        raise NotImplementedError

    def shrink(self, x: Array, threshold: float) -> Array:
        return x - self.xp.clip(x, -threshold, threshold)

    def shifted(self, x: Array, reach: int) -> Callable[[int, int], Array]:
        """Return a function that rolls x by up to reach. Its results are views of one copy."""
        join, (rows, columns) = self.xp.concatenate, x.shape
        tall = join([x[-reach:], x, x[:reach]], 0)
        wide = join([tall[:, -reach:], tall, tall[:, :reach]], 1)
        return lambda dy, dx: wide[reach - dy :, reach - dx :][:rows, :columns]

    def fold(self, body: Callable[..., Any], carry: Any, *sequences: Any) -> Any:
        """Replace carry by body(carry, *items), for the items of the sequences in turn."""
        raise NotImplementedError

    def window(self, x: Array, corner: Any, width: int) -> Array:
        raise NotImplementedError

    def add_to_window(self, x: Array, corner: Any, change: Array) -> Array:
        """It may overwrite x."""
        raise NotImplementedError

    def indices(self, x: Array) -> Any:
        """Return integers in the form in which they can place a window."""
        return x

    def take(self, x: Array, index: Array) -> Array:
        raise NotImplementedError

    def spread(self, like: Array, index: Array, values: Array) -> Array:
        """Add one of the values at all places in each row of index, starting from zeros."""
        raise NotImplementedError

    def gradient(self, f: Callable[[Array], Array], x: Array) -> Array:
        raise NotImplementedError


class PyTorch(Library):
    def __init__(self, compiled: bool) -> None:
        import torch

        self.xp, self.compiled = torch, compiled

    def dot(self, a: Array, b: Array) -> Array:
        if self.compiled and not a.is_complex():  # the compiler leaves complex numbers alone
            return (a * b).sum()
        return self.xp.vdot(a.view(-1), b.view(-1)).real

    def phasor(self, angle: Array) -> Array:
        if angle.is_cuda:
            return self.xp.polar(angle.new_ones(()), angle)
        return self.xp.complex(angle.cos(), angle.sin())  # polar has no vector code for the CPU

    def shrink(self, x: Array, threshold: float) -> Array:
        return self.xp.nn.functional.softshrink(x, threshold)

    def shifted(self, x: Array, reach: int) -> Callable[[int, int], Array]:
        if self.compiled:  # which needs no copy
            return lambda dy, dx: x.roll((dy, dx), (0, 1))
        return super().shifted(x, reach)

    def fold(self, body: Callable[..., Any], carry: Any, *sequences: Any) -> Any:
        for items in zip(*sequences, strict=True):
            carry = body(carry, *items)
        return carry

    def window(self, x: Array, corner: Any, width: int) -> Array:
        top, left = corner
        return x[top : top + width, left : left + width]

    def add_to_window(self, x: Array, corner: Any, change: Array) -> Array:
        self.window(x, corner, len(change)).add_(change)
        return x

    def indices(self, x: Array) -> Any:
        return x.tolist()

    def take(self, x: Array, index: Array) -> Array:
        # On the CPU, gather shares the rows among the cores, and index_select does not.
        return x.expand(len(index), -1).gather(1, index)

    def spread(self, like: Array, index: Array, values: Array) -> Array:
        each = values[:, None].expand(index.shape).reshape(-1)
        return self.xp.zeros_like(like).scatter_add_(0, index.view(-1), each)

    def gradient(self, f: Callable[[Array], Array], x: Array) -> Array:
        x = x.detach().requires_grad_()
        return self.xp.autograd.grad(f(x), x)[0]


class Jax(Library):
    def __init__(self) -> None:
        import jax

        self.jax, self.xp = jax, jax.numpy

    def phasor(self, angle: Array) -> Array:
        return self.jax.lax.complex(self.xp.cos(angle), self.xp.sin(angle))

    def fold(self, body: Callable[..., Any], carry: Any, *sequences: Any) -> Any:
        return self.jax.lax.scan(lambda c, items: (body(c, *items), None), carry, sequences)[0]

    def window(self, x: Array, corner: Any, width: int) -> Array:
        return self.jax.lax.dynamic_slice(x, corner, (width, width))

    def add_to_window(self, x: Array, corner: Any, change: Array) -> Array:
        changed = self.window(x, corner, len(change)) + change
        return self.jax.lax.dynamic_update_slice(x, changed, corner)

    def take(self, x: Array, index: Array) -> Array:
        return x.at[index].get(mode="promise_in_bounds")

    def spread(self, like: Array, index: Array, values: Array) -> Array:
        return self.xp.zeros_like(like).at[index].add(values[:, None], mode="promise_in_bounds")

    def gradient(self, f: Callable[[Array], Array], x: Array) -> Array:
        return self.jax.grad(f)(x)
