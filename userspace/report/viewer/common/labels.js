// Shortens a frame's name from the front, since its end says what the code does.

/** The last two parts of `a.b.Class.method:12` or of `a::b::Class::method`. */
const CLASS_AND_METHOD = /(?:^|\.|::)((?:[^.:]+(?:\.|::))([^.:]+(?::\d+)?))$/;
/** `libz.so.1+0x5a30` and `/usr/lib/libz.so.1`, whose dots separate nothing. */
const BINARY = /\+0x[0-9a-f]+$|\.so[.\d]*$/;
/** `Cart.add /app/shop.py` or `add /app/shop.js:3:14`. An anonymous function has only its place. */
const FUNCTION_AND_SCRIPT =
  /^(?:(.+?) )?((?:\/|file:).*\.(?:py|[cm]?[jt]s)(?::\d+)*|node:[\w/]+(?::\d+)+|<frozen .*>)$/;
const SEPARATOR = /(\.|::)$/;
const BRACKETED = /^\[.*\]$/;
const PACKAGE_IN_BRACKETS = / [\w.]+\./;
/** Prefixes that are too common to tell names apart. */
const COMMON_START = /^(?:_+|do_|jni_|JVM_|lambda\$|(?:do|visit)(?=[A-Z]))(?=.{4})/;
const WORD_START = /(?<=[a-z$])[A-Z]/g;
/** What tells overloads apart, at a name's end or before its line. */
const PARAMETERS = /(?<=[\w>$])\([^()]*\)(?=(?::\d+)?$)/;
const PACKAGE_OF_TYPE = /(?:[\w$]+[./])+(?=[\w$])/g;
const LINE_OR_END = /(?::\d+)?$/;
const TEMPLATE_ARGUMENTS = /(?<=\w)<[^<>]*>/g;
/** What GCC appends to the name of a function's variant. */
const CLONE_SUFFIX = /(?:\.(?:cold|constprop|isra|lto_priv|part)(?:\.\d+)?)+$/;
const DEEPEST_ARGUMENTS = 4;
const LONGEST_USEFUL_END = 400;
const FEWEST_USEFUL_CHARACTERS = 4;

/** @param {string} path */
function afterFolders(path) {
  return path.slice(path.lastIndexOf("/") + 1) || path;
}

/**
 * @param {string} name
 * @param {boolean} isClass and so has no method as its last part
 * @returns {string[]} the name, then without its package, then without its class
 */
export function spellingsOf(name, isClass = false) {
  let end = name.slice(-LONGEST_USEFUL_END);
  if (BRACKETED.test(end)) {
    const short = isClass ? end.replace(PACKAGE_IN_BRACKETS, " ") : name;
    return [name, short, short];
  }
  if (BINARY.test(end)) return [name, afterFolders(end), afterFolders(end)];
  const [, own = "", script] = FUNCTION_AND_SCRIPT.exec(end) ?? [];
  if (script) {
    const isNamed = own !== "" && own !== "<module>";
    const short = isNamed ? own : `${own} ${afterFolders(script)}`.trim();
    return [name, short, isNamed ? own.replace(/.*\.(?=.)/, "") : short];
  }
  const parameters = PARAMETERS.exec(end)?.[0].replace(PACKAGE_OF_TYPE, "") ?? "";
  end = withoutParameters(end);
  for (let depth = 0; depth < DEEPEST_ARGUMENTS; depth++) end = end.replace(TEMPLATE_ARGUMENTS, "");
  end = end.replace(CLONE_SUFFIX, "");
  const parts = CLASS_AND_METHOD.exec(afterFolders(end));
  const shorter = parts ? [parts[isClass ? 2 : 1], parts[2]] : [end, afterFolders(end)];
  return [name, ...shorter.map((text) => text.replace(LINE_OR_END, (line) => parameters + line))];
}

/** @param {string} name */
export function withoutParameters(name) {
  return name.replace(PARAMETERS, "");
}

/**
 * The parts that a table shows apart: `java.util`, `HashMap` and `.get`.
 * @param {string} name
 */
export function partsOf(name, isClass = false) {
  const [, short, own] = spellingsOf(name, isClass);
  const [plain, end] = [name, short].map(withoutParameters);
  let scope = plain.endsWith(end) ? plain.slice(0, -end.length).replace(SEPARATOR, "") : name;
  if (name.startsWith(`${short} `)) scope = name.slice(short.length + 1);
  const owner = short.slice(0, -own.length).replace(SEPARATOR, "");
  return [scope, owner, short.slice(owner.length)].map(printable);
}

/**
 * @param {string} name
 * @param {(text: string) => boolean} fits
 * @returns {string} the longest spelling that fits, else the start of the shortest, else ""
 */
export function fitLabel(name, fits, isClass = false) {
  const [, short, own] = spellingsOf(name, isClass);
  const owner = short.slice(0, -own.length);
  // `run` or `<init>` alone says little, so the last words of the class stay if they fit.
  const withWords = [...owner.matchAll(WORD_START)].map(({ index }) => `…${short.slice(index)}`);
  // Neighbouring overloads differ only in their parameters, so those outlast the class.
  const plain = withoutParameters(own);
  const spellings = [name, short, ...withWords, own, plain, plain.replace(COMMON_START, "…")];
  const whole = spellings.find((text) => text.length <= LONGEST_USEFUL_END && fits(text));
  if (whole !== undefined) return whole;

  const characters = [...plain.slice(0, LONGEST_USEFUL_END)];
  return longestCut(characters.length, (count) => `${characters.slice(0, count).join("")}…`, fits);
}

/**
 * For a container or a process. Their names have no package, and replicas differ near the end.
 * @param {string} name
 * @param {(text: string) => boolean} fits
 */
export function fitEnd(name, fits) {
  if (name.length <= LONGEST_USEFUL_END && fits(name)) return name;
  const characters = [...name.slice(-LONGEST_USEFUL_END)];
  return longestCut(characters.length, (count) => `…${characters.slice(-count).join("")}`, fits);
}

/**
 * @param {number} length
 * @param {(count: number) => string} cutTo
 * @param {(text: string) => boolean} fits
 */
function longestCut(length, cutTo, fits) {
  let count = 0;
  for (let step = 2 ** Math.floor(Math.log2(length)); step >= 1; step /= 2) {
    if (count + step < length && fits(cutTo(count + step))) count += step;
  }
  return count >= FEWEST_USEFUL_CHARACTERS ? cutTo(count) : "";
}

/**
 * Spells out the characters that would be invisible, or would reorder the text around them.
 * @param {string} name
 */
export function printable(name) {
  return name.replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}
