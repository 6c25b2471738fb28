"""A workspace that is as awkward as a real one: it reorders lists, fills in defaults, pages, and fails on request.

`python workspace.py PORT`. A POST to /test changes `controls` and returns everything that the server holds.
"""

import base64
import copy
import itertools
import json
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

FAULTS = ["429", "500 before", "500 after", "drop before", "drop after"]
controls = {"latency": 0, "fail_every": 0, "refuse": [], "freeze_at": 0, "user": "ci@example.com"}
files, folders, objects, log = {}, {"/"}, {}, []
ids, turn, thawed = itertools.count(900_000_000_000_001), threading.Lock(), threading.Event()
faults, failed = itertools.cycle(FAULTS), set()


class Refusal(Exception):
    pass


def missing(what):
    return Refusal(404, "RESOURCE_DOES_NOT_EXIST", f"{what} does not exist.")


def with_defaults(task):
    task = {"run_if": "ALL_SUCCESS", "timeout_seconds": 0, "email_notifications": {}, **task}
    if "depends_on" in task:
        task["depends_on"] = task["depends_on"][::-1]
    if "notebook_task" in task:
        task["notebook_task"].setdefault("source", "WORKSPACE")
    if "for_each_task" in task:
        task["for_each_task"]["task"] = with_defaults(task["for_each_task"]["task"])
    return task


def stored_job(settings):
    if settings.get("name") in controls["refuse"]:
        raise Refusal(400, "INVALID_PARAMETER_VALUE", "The node type is not supported.")
    job = {"max_concurrent_runs": 1, "timeout_seconds": 0, "webhook_notifications": {}, **copy.deepcopy(settings)}
    for cluster in job.get("job_clusters", []):
        cluster["new_cluster"] = {
            "enable_elastic_disk": True,
            "aws_attributes": {"zone_id": "a"},
            **cluster["new_cluster"],
        }
    return {**job, "format": "MULTI_TASK", "tasks": [with_defaults(task) for task in job.get("tasks", [])][::-1]}


def page(items, query, size):
    start = int(query.get("page_token", 0))
    return items[start : start + size], {"next_page_token": str(start + size)} if start + size < len(items) else {}


def of_kind(kind):
    return {key.split("/", 1)[1]: value for key, value in objects.items() if key.startswith(kind + "/")}


def jobs(action, query, body):
    if action == "create":
        job, number = stored_job(body), next(ids)
        objects[f"jobs/{number}"] = job
        return {"job_id": number}
    if action == "list":
        named = [(key, it) for key, it in of_kind("jobs").items() if it["name"].lower() == query["name"].lower()]
        found, more = page(named, query, 1)
        return {"jobs": [{"job_id": int(key), "settings": {"name": it["name"]}} for key, it in found], **more}
    number = {**query, **body}["job_id"]
    if f"jobs/{number}" not in objects:
        raise Refusal(400, "INVALID_PARAMETER_VALUE", f"Job {number} does not exist.")
    if action == "get":
        tasks, more = page(objects[f"jobs/{number}"]["tasks"], query, 100)
        rest = {} if "page_token" in query else objects[f"jobs/{number}"]
        return {"job_id": int(number), "settings": {**rest, "tasks": tasks}, **more}
    if action == "reset":
        objects[f"jobs/{number}"] = stored_job(body["new_settings"])
    if action == "delete":
        del objects[f"jobs/{number}"]
    return {"runs": [{"run_id": 1}]} if action == "runs/list" and controls.get("is_running") else {}


def workspace(action, query, body):
    path = {**query, **body}["path"]
    if action == "mkdirs":
        folders.update(path.rsplit("/", depth)[0] for depth in range(path.count("/")))
        return {}
    if path not in files and (action == "export" or path not in folders):
        raise missing(path)
    if action == "list":
        names = [name for name in [*files, *folders] if name.rpartition("/")[0] == path]
        return {"objects": [{"path": name, "size": len(files.get(name, ""))} for name in names]}
    if action == "delete":
        if not body["recursive"] and any(name.startswith(f"{path}/") for name in files):
            raise Refusal(400, "DIRECTORY_NOT_EMPTY", f"{path} is not empty.")
        for name in [name for name in [*files, *folders] if f"{name}/".startswith(f"{path}/")]:
            files.pop(name, None)
            folders.discard(name)
    return files[path] if action == "export" else {"object_id": 7}


def upload(path, query, content):
    if path.rsplit("/", 1)[0] not in folders:
        raise missing("The parent folder")
    if b"Databricks notebook source" in content.split(b"\n")[0] and not path.endswith(".json"):
        path = path.rsplit(".", 1)[0]
    if path in files and query["overwrite"] != "true":
        raise Refusal(409, "RESOURCE_ALREADY_EXISTS", f"{path} already exists.")
    files[path] = content
    return {}


def access(method, path, body):
    if method == "PUT":
        objects[path] = body["access_control_list"][::-1]
    for change in body.get("changes", []):
        held = set(objects.setdefault(path, {}).get(change["principal"], []))
        objects[path][change["principal"]] = sorted((held | set(change["add"])) - set(change["remove"]))
    if path.startswith("unity-catalog"):
        held = objects.get(path, {}).items()
        return {"privilege_assignments": [{"principal": name, "privileges": it} for name, it in held if it]}
    admins = {"group_name": "admins", "all_permissions": [{"permission_level": "CAN_MANAGE", "inherited": True}]}
    direct = [{**it, "all_permissions": [{"permission_level": it["permission_level"]}]} for it in objects.get(path, [])]
    return {"access_control_list": [*direct, admins]}


def resource(method, path, body):
    """Pipelines, schemas and volumes."""
    if method == "POST":
        name = ".".join(body[it] for it in ["catalog_name", "schema_name", "name"] if it in body)
        name = f"p-{next(ids)}" if path == "pipelines" else name
        if f"{path}/{name}" in objects:
            raise Refusal(400, "ALREADY_EXISTS", f"{name} already exists.")
        objects[f"{path}/{name}"] = {**body, "created_at": 1}
        return {"pipeline_id": name, "full_name": name}
    if path == "pipelines":
        return {"statuses": [{"pipeline_id": key, "name": it["name"]} for key, it in of_kind(path).items()]}
    if path not in objects:
        raise missing(path)
    if method == "DELETE":
        return objects.pop(path)
    if "new_name" in body:
        body["name"] = body.pop("new_name")
        objects[path := f"{path.rsplit('.', 1)[0]}.{body['name']}"] = objects.pop(path)
    objects[path] = {**({} if method == "PUT" else objects[path]), **body}
    return {"spec": objects[path]} if path.startswith("pipelines") else objects[path]


def act(method, path, query, content):
    if path.startswith("workspace-files/import-file/"):
        return upload(path.removeprefix("workspace-files/import-file"), query, content)
    body, (family, _, action) = json.loads(content or "{}"), path.partition("/")
    if path == "preview/scim/v2/Me":
        return {"id": "5", "userName": controls["user"]}
    if path == "sql/warehouses":
        found, more = page([{"name": name, "id": f"id-of-{name}"} for name in ["small", "large"]], query, 1)
        return {"warehouses": found, **more}
    if "permissions/" in path:
        return access(method, path, body)
    if family in ["jobs", "workspace"]:
        return {"jobs": jobs, "workspace": workspace}[family](action, query, body)
    if family == "pipelines" and "/updates" in action:
        objects.setdefault("update", body)
        return {"update_id": "1", "update": {"update_id": "1", "state": "COMPLETED"}}
    if "cascade" in query:
        objects["cascade"] = query["cascade"]
    return resource(method, path, body)


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def serve(self):
        content, url = self.rfile.read(int(self.headers.get("content-length", 0))), urlsplit(self.path)
        query, given = dict(parse_qsl(url.query)), self.headers.get("authorization")
        if url.path == "/test":
            return self.control(json.loads(content))
        if url.path == "/github":
            return self.answer(200, {"value": f"{given} for {query['audience'].split('/', 3)[3]}"})
        if url.path == "/oidc/v1/token":
            is_good = given == "Basic " + base64.b64encode(b"robot:good-secret").decode()
            is_good |= dict(parse_qsl(content.decode())).get("subject_token") == "Bearer runner for oidc/v1/token"
            granted = {"access_token": "good-token", "expires_in": 3600}
            return self.answer(*((200, granted) if is_good else (401, {"error": "invalid_client"})))
        if given != "Bearer good-token":
            return self.answer(401, {"error_code": "UNAUTHENTICATED", "message": "Invalid access token."})
        time.sleep(controls["latency"])
        self.serve_api(unquote(url.path).split("/", 3)[3], query, content)

    def serve_api(self, path, query, content):
        with turn:
            log.append(f"{self.command} {path} {query.get('path', '')}".strip())
            number, fault = len(log), ""
            # A request fails once at most, so that a client with a few tries always gets through.
            if controls["fail_every"] and number % controls["fail_every"] == 0 and (self.path, content) not in failed:
                fault = next(faults)
                failed.add((self.path, content))
            status, body = 200, {}
            if not (fault == "429" or "before" in fault or 0 < controls["freeze_at"] < number):
                try:
                    body = act(self.command, path, query, content)
                except Refusal as refusal:
                    status, body = refusal.args[0], {"error_code": refusal.args[1], "message": refusal.args[2]}
        if 0 < controls["freeze_at"] <= number:
            thawed.wait()
            fault = "drop"
        if fault.startswith("drop"):
            self.close_connection = True
        else:
            self.answer(*((int(fault[:3]), b"<html>Try later</html>") if fault else (status, body)))

    def control(self, changes):
        with turn:
            objects.update(changes.pop("objects", {}))
            for name, text in changes.pop("files", {}).items():
                files.pop(name) if text is None else files.update({name: text.encode()})
            if changes.pop("wipe", False):
                files.clear()
                objects.clear()
            texts = {name: content.decode(errors="replace") for name, content in files.items()}
            held = copy.deepcopy({"files": texts, "objects": objects, "log": log})
            if changes.pop("clear_log", False):
                log.clear()
            controls.update(changes)
            thawed.clear() if controls["freeze_at"] else thawed.set()
        self.answer(200, held)

    def answer(self, status, body):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(content)))
        self.send_header("retry-after", "0")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve


ThreadingHTTPServer.request_queue_size = 128
server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
if sys.argv[2:]:
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(*sys.argv[2:])
    server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()
