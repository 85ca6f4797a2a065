"""The demo's sites under names that can be exported, as http://casino.example/ is, and labels for them."""

import asyncio
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import urlsplit

from anyio.from_thread import start_blocking_portal
from mocks import listener, name_server, pipe

from sitesift.demo.server import ADDRESS, SITES, serve_sites

# Training needs more normal pages than the demo has. The server goes by the first part of a name.
MIRRORS = [f"{site}.mirror-{number}" for site in ("bakery", "gambling-help") for number in (1, 2)]
HOSTS = [f"{site}.example" for site in (*SITES, *MIRRORS)]
URLS = "".join(f"http://{host}/\n" for host in HOSTS)
LABELS = "url,label\nhttp://link-farm.example/,attraction\n" + "".join(
    f"http://{host}/,normal\n" for host in HOSTS if host.startswith(("bakery", "gambling-help", "hacked"))
)


@contextmanager
def demo_web():
    """Yields the variables that lead sitesift there, through a name server and a proxy on loopback."""
    with (
        serve_sites() as urls,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(_network(urlsplit(urls[0]).port)) as variables,
    ):
        yield variables


@asynccontextmanager
async def _network(port):
    async def tunnel(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        site_reader, site_writer = await asyncio.open_connection(ADDRESS, port)
        await asyncio.gather(pipe(reader, site_writer), pipe(site_reader, writer))

    async with name_server({host: [ADDRESS] for host in HOSTS}) as zone, listener(tunnel) as proxy:
        yield {
            "SITESIFT_RESOLVER": zone.address,
            "SITESIFT_PROXY": f"http://{ADDRESS}:{proxy.port}",
            "SITESIFT_ALLOW_ADDRESS": ADDRESS,
        }
