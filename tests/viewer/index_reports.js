// Reports for the tests of the index, which rely on their numbers. `render` makes them.

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export const BUILD = resolve(dirname(process.env.VIEWER_FIXTURE), "..");
export const MARKUP = `</script><img src=x onerror="document.title='owned'"><!--`;
export const NO_TMP = "/tmp is read-only; mount an emptyDir there";

/** 1,000 samples are one core. */
const RECORDING = {
  format: 1,
  frequency_hz: 100,
  duration_seconds: 10,
  start_unix_seconds: 1750000000,
};

const THREAD = "java;start_thread;thread_native_entry";
const JAVA = `${THREAD};call_stub;java.lang.Thread.run;com.example.Shop.handle`;
const STACKS = {
  get: `${JAVA};java.util.HashMap.get`,
  total: `${JAVA};com.example.Cart.total`,
  unnamed: `${JAVA};[unknown java]`,
  deflate: `${JAVA};java.util.zip.Deflater.deflateBytes;deflate`,
  write: `${JAVA};java.io.FileOutputStream.writeBytes;write;vfs_write_[k]`,
  gc: `${THREAD};WorkerThread::run;G1ParScanThreadState::trim_queue`,
  jit: `${THREAD};CompileBroker::compiler_thread_loop;PhaseChaitin::Split`,
  cut: "java;[truncated];libz.so.1+0x5a30",
  native: "proxy;main;SSL_read",
  kernel: "proxy;main;send;tcp_sendmsg_[k]",
};

const jvm = (version, helper = "loaded", reason = null) => ({ pid: 7, version, helper, reason });
const limit = (cores, seconds) => ({ cpu_limit_cores: cores, throttled_seconds: seconds });

function inPod(name, image, stacks, more) {
  const [namespace, pod, container] = name.split("/");
  return { name, namespace, pod, container, image, stacks, ...more };
}

const CHECKOUT = inPod(
  "shop/checkout-7d9f8b6c5d-x2k4p/server",
  "shop/checkout:1.2.3",
  { get: 800, total: 380, unnamed: 20, deflate: 60, write: 100, gc: 400, jit: 200, cut: 40 },
  { ...limit(2.5, 12.3), container_id: "4102648a765b", jvms: [jvm("17.0.15")] },
);

const HOST = [
  CHECKOUT,
  inPod(
    "shop/checkout-66b6c48dd-m9q7z/server",
    "shop/checkout:1.2.4",
    { get: 700, total: 200, gc: 100 },
    { ...limit(2.5, 0), jvms: [jvm("21.0.8", "skipped", NO_TMP)] },
  ),
  inPod("shop/checkout-7d9f8b6c5d-x2k4p/envoy", "envoy:1.31", { native: 40, kernel: 60 }),
  inPod(
    "batch/reindex-0/worker",
    "reindex:7",
    { total: 750, gc: 1500, cut: 250 },
    { ...limit(2.5, 0.4), jvms: [jvm("8u472")] },
  ),
  { name: "kubelet.service", stacks: { native: 150, kernel: 50 } },
];

const HOSTILE = [
  inPod("__proto__/constructor-0/app", MARKUP, { [`java;${MARKUP}`]: 60 }),
  inPod("__proto__/constructor-1/app", MARKUP, { "java;__proto__": 50 }),
  { name: `../${MARKUP}`, stacks: { "java;a&b=c#d%": 40 }, jvms: [jvm(MARKUP, "failed", MARKUP)] },
  { name: "javascript:alert(1)", stacks: { "java;cod\u202Eexe.f": 30 } },
  { name: "safe\u202Egnp.exe", stacks: { native: 20 } },
  {
    name: "W".repeat(1000),
    image: "I".repeat(1000),
    stacks: { [`java;${"M".repeat(1000)}`]: 10 },
    jvms: [jvm("V".repeat(1000), "skipped", "R".repeat(1000))],
  },
];

const RESTARTED = ["a", "b"].map((digit, i) => ({
  name: "ledger",
  container_id: digit.repeat(64),
  stacks: { get: 2 - i },
  sampled_seconds: 4,
}));

/** 20 namespaces, each with 5 workloads of 5 replicas. */
const CROWD = Array.from({ length: 500 }, (_, i) => {
  const name = `team-${i % 20}/service-${i % 100}-${Math.floor(i / 100)}/app`;
  return inPod(name, "app:1", { get: i + 1, gc: 9 });
});

const folded = (stacks) =>
  Object.entries(stacks)
    .map(([stack, count]) => `${STACKS[stack] ?? stack} ${count}\n`)
    .join("");

export function render(inputs, output) {
  execFileSync(join(BUILD, "jprof-bpf"), ["render", ...inputs, "-o", output], { stdio: "pipe" });
}

function renderProfiles(output, profiles, facts) {
  const input = `${output}.input`;
  mkdirSync(input);
  const entries = profiles.map(({ stacks, ...profile }, i) => {
    writeFileSync(join(input, `${i}.folded`), folded(stacks));
    return { ...profile, files: { folded: `${i}.folded` } };
  });
  const summary = { ...RECORDING, ...facts, profiles: entries };
  writeFileSync(join(input, "summary.json"), JSON.stringify(summary));
  render([input], output);
}

/** Fills the subfolders host, single, hostile, restarted, crowd and foreign. */
export function writeReports(folder) {
  renderProfiles(join(folder, "host"), HOST, { lost_samples: 200 });
  renderProfiles(join(folder, "single"), [CHECKOUT]);
  renderProfiles(join(folder, "hostile"), HOSTILE);
  renderProfiles(join(folder, "restarted"), RESTARTED);
  renderProfiles(join(folder, "crowd"), CROWD);

  writeFileSync(join(folder, "theirs.folded"), folded({ get: 2 ** 52, gc: 2 ** 50 }));
  render([join(folder, "theirs.folded")], join(folder, "foreign"));
}
