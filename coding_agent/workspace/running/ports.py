"""Making a job's ports, and no others, reachable from later commands and from the user's browser."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

from coding_agent.workspace.running.networks import IPV4, IPV6, HostNetwork, Listening, Network, PrivateNetwork

_POLL_SECONDS = 0.2
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class _Route:
    """A port in the network `entrance` that leads to the same port in `source`."""

    entrance: Network
    source: Network
    target: Listening


class Switchboard:
    def __init__(self) -> None:
        self._host = HostNetwork()
        self._members: dict[Network, bool] = {}  # Whether each is a job's, so that its ports are offered.
        self._offered: dict[Network, list[Listening]] = {}  # What each job listened on at the last refresh.
        self._routes: dict[_Route, list[asyncio.Server]] = {}
        self._relays: set[asyncio.Task[None]] = set()
        self._busy = asyncio.Lock()
        self._polling: asyncio.Task[None] | None = None

    def unpublished(self) -> list[int]:
        """The jobs' ports that something else on the machine already has."""
        taken = (route for route, servers in self._routes.items() if route.entrance is self._host and not servers)
        return sorted({route.target.port for route in taken})

    def offers_a_port_of(self, network: Network) -> bool:
        return bool(self._offered.get(network))

    def job_ports(self) -> set[int]:
        return {entry.port for entries in self._offered.values() for entry in entries}

    def foreign_ports(self) -> set[int]:
        """Those that are open on the machine, and not to the sandbox."""
        return {entry.port for entry in self._host.listening()} - self.job_ports()

    @asynccontextmanager
    async def connecting(self, network: Network, is_job: bool) -> AsyncIterator[None]:
        """Keep the routes into and out of a command's network open for as long as it runs."""
        self._members[network] = is_job
        admission = asyncio.create_task(self._admit(network))  # Not awaited: the command may end before it answers.
        try:
            yield
        finally:
            del self._members[network]
            if isinstance(network, PrivateNetwork):
                network.close()
            await admission
            await self.refresh()

    async def refresh(self) -> None:
        async with self._busy:
            self._offered = await self._listening_jobs()
            wanted = self._wanted()
            for route in self._routes.keys() - wanted:
                for server in self._routes.pop(route):
                    server.close()
            for route in wanted:
                self._routes[route] = self._routes.get(route) or await self._open(route)

    async def close(self) -> None:
        tasks = [*self._relays, *filter(None, [self._polling])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _admit(self, network: Network) -> None:
        await self.refresh()
        if isinstance(network, PrivateNetwork):
            self._polling = self._polling or asyncio.create_task(self._poll())
            with suppress(OSError):
                await asyncio.to_thread(network.release_command)

    async def _poll(self) -> None:
        while self._members:
            await asyncio.sleep(_POLL_SECONDS)
            await self.refresh()
        self._polling = None

    async def _listening_jobs(self) -> dict[Network, list[Listening]]:
        """Return what each job listens on, less the ports that we have opened there to lead to other jobs."""
        servers = [server for route_servers in self._routes.values() for server in route_servers]
        ours = {str(os.fstat(listener.fileno()).st_ino) for server in servers for listener in server.sockets}
        offered = {}
        for job in [network for network, is_job in self._members.items() if is_job]:
            with suppress(OSError):
                entries = await asyncio.to_thread(job.listening)
                by_port = {entry.port: entry for entry in entries if entry.inode not in ours}
                offered[job] = list(by_port.values())
        return offered

    def _wanted(self) -> set[_Route]:
        private = [network for network in self._members if isinstance(network, PrivateNetwork)]
        routes = set()
        for source, entries in self._offered.items():
            entrances: list[Network] = [network for network in private if network is not source]
            if source in private:
                entrances.append(self._host)
            routes |= {_Route(entrance, source, entry) for entry in entries for entrance in entrances}
        return routes

    async def _open(self, route: _Route) -> list[asyncio.Server]:
        servers = []
        for address in (IPV4, IPV6):
            try:
                listener = await asyncio.to_thread(_bound, route.entrance, address, route.target.port)
            except OSError:
                break
            servers.append(await asyncio.start_server(partial(self._accept, route), sock=listener))
        return servers

    def _accept(self, route: _Route, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = asyncio.create_task(_relay(route, reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)


def _bound(network: Network, address: str, port: int) -> socket.socket:
    listener = network.new_socket(_family(address))
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((address, port))
    except OSError:
        listener.close()
        raise
    return listener


def _connected(route: _Route) -> socket.socket:
    for address in route.target.addresses:
        with suppress(OSError), route.source.new_socket(_family(address)) as connection:
            connection.settimeout(_CONNECT_SECONDS)
            connection.connect((address, route.target.port))
            return connection.dup()
    raise ConnectionRefusedError


async def _relay(route: _Route, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    writers = [writer]
    try:
        with suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection(sock=await asyncio.to_thread(_connected, route))
            writers.append(far_writer)
            await asyncio.gather(_pump(reader, far_writer), _pump(far_reader, writer))
    finally:
        for opened in writers:
            opened.close()


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(2**16):
        writer.write(data)
        await writer.drain()
    writer.write_eof()


def _family(address: str) -> int:
    return socket.AF_INET6 if address == IPV6 else socket.AF_INET
