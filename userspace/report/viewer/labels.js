// Shortens a frame's name from the front, since its end says what the code does.

/** The last two parts of `a.b.Class.method:12` or of `a::b::Class::method`. */
const CLASS_AND_METHOD = /(?:^|\.|::)((?:[^.:]+(?:\.|::))([^.:]+(?::\d+)?))$/;
/** `libz.so.1+0x5a30`, whose dots separate nothing. */
const FILE_AND_OFFSET = /\+0x[0-9a-f]+$/;
const LONGEST_USEFUL_END = 400;
const FEWEST_USEFUL_CHARACTERS = 3;

/**
 * @param {string} name
 * @returns {string[]} the name, then without its package, then without its class
 */
export function spellingsOf(name) {
  const parts = CLASS_AND_METHOD.exec(name.slice(-LONGEST_USEFUL_END));
  return parts && !FILE_AND_OFFSET.test(name) ? [name, parts[1], parts[2]] : [name, name, name];
}

/**
 * @param {string} name
 * @param {(text: string) => boolean} fits
 * @returns {string} the longest spelling that fits, else the start of the shortest, else ""
 */
export function fitLabel(name, fits) {
  const spellings = spellingsOf(name);
  const fitting = spellings.find(fits);
  if (fitting !== undefined) return fitting;

  const characters = [...spellings[2].slice(0, LONGEST_USEFUL_END)];
  let label = "";
  for (let count = FEWEST_USEFUL_CHARACTERS; count < characters.length; count++) {
    const longer = `${characters.slice(0, count).join("")}…`;
    if (!fits(longer)) break;
    label = longer;
  }
  return label;
}
