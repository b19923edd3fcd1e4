"""A standing machine around the node. Its other nodes are made of cantools and AUTOSAR's E2E library, not our code."""

import re
from collections import Counter

import cantools
import e2e.p11

from swashplate.codegen.ecu import files
from swashplate.codegen.ecu.messages import EXTENDED
from swashplate.codegen.ecu.node import describe_node
from swashplate.codegen.ecu.settings import CanSettings
from swashplate.pil.can_drive import CanDrive, Frame
from swashplate.pil.can_lock_step import LockStep

STANDING = {"seat": 1, "engine_lever_rpm": 1500, "pump_rpm": 1500, "oil_temperature_c": 55}
TICK_MS = 10


def node_of(chain, known=(), **settings):
    library = chain.project.tuned(chain.library_with(["pi"]))
    return describe_node(library, "pi", chain.project.machine, CanSettings(**settings), known)


def data_id(message):
    return message.frame_id >> 8 & 0xFFFF


class Senders:
    """The cab, the sensors and the engine, as the node's DBC describes them."""

    def __init__(self, dbc):
        self.dbc, self.values = cantools.database.load_string(dbc, "dbc"), dict(STANDING)
        self.messages = [each for each in self.dbc.messages if each.senders != ["Drive"]]
        self._counts = Counter()

    def frame(self, message):
        values = {each.name: self.values.get(each.name, 0) for each in message.signals}
        if is_protected := f"{message.name}Counter" in values:
            values[f"{message.name}Counter"] = self._counts[message.name] % 15
            self._counts[message.name] += 1
        data = bytearray(message.encode(values, strict=False, padding=True))
        if is_protected:
            e2e.p11.e2e_p11_protect(data, data_id(message), increment_counter=False)
        return Frame(message.frame_id | EXTENDED, bytes(data))


class Bench(Senders):
    def __init__(self, node):
        super().__init__(files.dbc(node))
        self.node, self.link, self.sent, self.time_ms = node, LockStep(node), [], 0
        self.tamper = lambda name, frame: [frame]
        self.listeners = []
        self.power_on()

    def power_on(self):
        self.sent += self.link.switch_on(self.node.library.interface.tuning, kept=False)

    def tick(self, *frames):
        """Returns what the node has sent in it."""
        due = [each for each in self.messages if self.time_ms % each.cycle_time == 0]
        cyclic = [frame for each in due for frame in self.tamper(each.name, self.frame(each))]
        sent = self.link.run([*cyclic, *frames], 1)
        self.time_ms += TICK_MS
        self.sent += sent
        for frame in sent:
            for listener in self.listeners:
                listener(frame)
        return sent

    def wait(self, seconds):
        return [frame for _ in range(round(1000 * seconds / TICK_MS)) for frame in self.tick()]

    def frames_of(self, name, frames=None):
        identifier = self.dbc.get_message_by_name(name).frame_id | EXTENDED
        return [each for each in (self.sent if frames is None else frames) if each.id == identifier]

    def last(self, signal):
        message = next(each for each in self.dbc.messages if signal in (one.name for one in each.signals))
        return message.decode(self.frames_of(message.name)[-1].data)[signal]

    def spn(self, meaning):
        return next((each.spn, each.fmi) for each in self.node.trouble_codes if meaning in each.meaning)


class A2l:
    def __init__(self, text):
        self.text = text
        self.master, self.slave = (int(re.search(rf"{key} (0x\w+)", text)[1], 16) for key in ("_MASTER", "_SLAVE"))
        self.addresses, self.formats, self.limits = {}, {}, {}
        for name, address, low, high in re.findall(
            r'CHARACTERISTIC (\w+) ".*"\s+VALUE (\w+) \S+ 0 \S+ (\S+) (\S+)', text
        ):
            self.addresses[name], self.formats[name], self.limits[name] = (
                int(address, 16),
                "<f",
                (float(low), float(high)),
            )
        self.limits.pop("calibrate_request", None)  # The others are the tuning. A build of 0.2.0 has no such request.
        self.formats["calibrate_request"] = "<I"
        self.measurements = []
        for name, kind, address in re.findall(r'MEASUREMENT (\w+) ".*"\s+(\w+) .* ECU_ADDRESS (\w+)', text):
            self.addresses[name], self.formats[name] = int(address, 16), "<I" if kind == "ULONG" else "<f"
            self.measurements.append(name)


class Tampered(LockStep):
    """`tamper(time_s, frames)` gives what the node receives in a sample."""

    def __init__(self, node, tamper):
        super().__init__(node)
        self._tamper, self._samples, self._sample_s = tamper, 0, node.bus.sample_ms / 1000

    def exchange(self, frames):
        self._samples += 1
        return super().exchange(self._tamper((self._samples - 1) * self._sample_s, list(frames)))


def drive(chain, node, scenario, tamper=lambda time_s, frames: frames):
    """In the closed loop. Returns the trace and the frames."""
    bus = CanDrive(node, Tampered(node, tamper))
    return chain.project.loop.run(bus, chain.project.scenario(scenario)), bus.frames


def scenario_file(folder, name="drive", seconds=14, fault=None, start_s=7, end_s=99):
    """Off at 2 s, at a steady pedal to the end."""
    times = sorted({0, 1, 2, 2.5, seconds, *(each for each in (start_s, end_s) if each < seconds)})
    rows = [f"{t},{60 * (t > 2)},{int(t >= 1)},1600" + f",{int(start_s <= t < end_s)}" * bool(fault) for t in times]
    path = folder / f"{name}.csv"
    path.write_text(
        "\n".join(["time_s,drive_pedal_pct,direction,engine_demand_rpm" + f",{fault}" * bool(fault), *rows])
    )
    return str(path)
