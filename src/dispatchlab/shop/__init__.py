"""Northstar Shoes: the small shop that the course's support bot works for."""

from dispatchlab.shop.clock import FakeClock
from dispatchlab.shop.shop import Shop

__all__ = ["FakeClock", "Shop"]
