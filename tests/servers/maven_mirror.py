"""A Maven mirror over TLS that wants a login, with the jars in `mirrored`. Takes a port, a certificate and its key."""

import base64
import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

LOGIN = "Basic " + base64.b64encode(b"reader:hush").decode()


class Mirror(BaseHTTPRequestHandler):
    def do_HEAD(self):
        *group, _, _, name = self.path.removeprefix("/maven/").split("/")
        jar = Path("mirrored", f"{'.'.join(group)}_{name}")
        is_known = self.headers["Authorization"] == LOGIN
        content = jar.read_bytes() if is_known and jar.exists() else b""
        self.send_response(200 if content else 404 if is_known else 401)
        self.send_header("WWW-Authenticate", 'Basic realm="company"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Mirror)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(sys.argv[2], sys.argv[3])
server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()
