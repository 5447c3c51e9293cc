"""The limit on a request's size, which the simulator and its server both enforce."""

MAX_BODY_BYTES = 32 * 2**20
