import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from streamlit import config
from websockets.exceptions import ConnectionClosedOK
from websockets.sync.client import connect

from dpscope_dashboard.commands.main import command
from dpscope_dashboard.server.start import CONFIG
from tests.cases import PATIENCE
from tests.harness import DPSCOPE, dashboard, request

FRAME = "/dpscope/frame/explore"
OPEN = json.dumps({"link": "", "change": None})
HANDSHAKE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec_WebSocket_Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    "Sec_WebSocket_Version": "13",
}


def change(kind, name, value):
    return json.dumps({"link": "", "change": {"kind": kind, "name": name, "value": value}})


def test_streamlit_still_knows_every_option_even_the_hidden_ones():
    assert CONFIG["runner.postScriptGC"] is False
    assert CONFIG.keys() <= config.get_config_options().keys()


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        (FRAME, "{", 400),
        (FRAME, "[" * 10_000, 400),
        (FRAME, '{"link": 3, "change": null}', 400),
        (FRAME, change("action", "unknown", ""), 400),
        (FRAME, change("text", "axes", "polar"), 400),
        (FRAME, " " * 40_000, 413),
        ("/dpscope/frame/unknown", OPEN, 404),
    ],
    ids=range(7),
)
def test_a_bad_request_gets_a_reason(address, path, body, status):
    found, reply = request(address, path, body)
    assert found == status
    assert json.loads(reply)["error"]


@pytest.mark.parametrize(
    "messages",
    [
        ["no token"],
        [b"0" * 32],
        ["0" * 32, "{"],
        ["0" * 32, b"{}"],
        ["0" * 32, change("action", "pin", "")],
        ["0" * 32, change("slider", "unknown", "1")],
        ["0" * 32, " " * 40_000 + change("slider", "epochs", "1")],
    ],
    ids=range(7),
)
def test_a_drag_takes_only_a_token_and_then_positions(address, messages):
    with connect(f"ws{address.removeprefix('http')}/dpscope/drag/explore", proxy=None) as socket:
        for message in messages:
            socket.send(message)
        with pytest.raises(ConnectionClosedOK):
            socket.recv(PATIENCE)


def test_only_its_own_names_and_pages_are_served(address):
    assert request(address, FRAME, OPEN, Origin=address)[0] == 200
    assert request(address, "/", Host="localhost:1234")[0] == 200
    assert request(address, FRAME, OPEN, Origin="http://elsewhere.invalid")[0] == 403
    assert request(address, "/", Host="elsewhere.invalid")[0] == 403
    for origin, status in ((address, 101), ("http://elsewhere.invalid", 403)):
        assert request(address, "/dpscope/drag/explore", Origin=origin, **HANDSHAKE)[0] == status


def test_a_proxys_name_is_served_once_it_is_allowed():
    name = "privacy.example.invalid"
    proxied = {"Host": name, "Origin": f"https://{name}"}
    with dashboard("--allow-host", name.upper(), "--workers", "0") as url:
        assert request(url, FRAME, OPEN, **proxied)[0] == 200
        assert request(url, "/_stcore/stream", **proxied, **HANDSHAKE)[0] == 101
        assert request(url, FRAME, OPEN, Host=name, Origin="https://elsewhere.invalid")[0] == 403
        assert b"--allow-host" in request(url, "/", Host="elsewhere.invalid")[1]
    refused = CliRunner().invoke(command, ["--allow-host", f"https://{name}"])
    assert (refused.exit_code, "bare name" in refused.stderr) == (2, True)


def test_the_machines_address_is_never_looked_up(tmp_path):
    marker = tmp_path / "looked-up"
    stubbed = (
        "import pathlib; from streamlit import net_util;"
        "from dpscope_dashboard.commands import main;"
        f"stub = pathlib.Path({str(marker)!r}).touch;"
        "net_util.get_external_ip = net_util.get_internal_ip = stub;"
        "main.main()"
    )
    flags = "--host", "0.0.0.0", "--workers", "0"
    with dashboard(*flags, command=(sys.executable, "-c", stubbed)) as url:
        assert request(url, "/_stcore/stream", Origin=url, **HANDSHAKE)[0] == 101
        foreign = "http://elsewhere.invalid"
        assert request(url, "/_stcore/stream", Origin=foreign, **HANDSHAKE)[0] == 403
    assert not marker.exists()


def test_a_busy_port_is_named(address):
    port = address.rpartition(":")[2]
    result = subprocess.run(
        [*DPSCOPE, "--no-browser", "--port", port], capture_output=True, text=True, timeout=PATIENCE
    )
    assert result.returncode == 1
    assert f"Port {port} is not available" in result.stderr


def test_the_wheel_works_outside_the_checkout(tmp_path):
    def python(*arguments, env=None):
        return subprocess.check_output(
            [sys.executable, *arguments], cwd=tmp_path, env=env, text=True
        )

    python("-m", "build", "--wheel", "--no-isolation", "--outdir", ".", Path(__file__).parents[2])
    site = tmp_path / "site"
    python(
        "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, *tmp_path.glob("*.whl")
    )
    env = os.environ | {"PYTHONPATH": str(site)}
    for package in ("dpscope", "dpscope_assets", "dpscope_dashboard"):
        assert str(site) in python("-c", f"import {package}; print({package}.__file__)", env=env)
    script = site / "bin" / "dpscope"
    assert (
        2.38 < json.loads(python(script, "report", "--format", "json", env=env))["epsilon"] < 2.39
    )
    with dashboard(command=(sys.executable, script), env=env) as url:
        assert b"2.39" in request(url, FRAME, OPEN)[1]
        for path in ("static/live.js", "plotly/plotly.min.js", "assets/fashion-mnist/mean.png"):
            assert request(url, f"/dpscope/{path}")[0] == 200


def test_an_empty_host_is_refused_rather_than_opened_to_all():
    result = CliRunner().invoke(command, ["--host", "", "--no-browser"])
    assert result.exit_code == 2
    assert "--host must" in result.stderr
