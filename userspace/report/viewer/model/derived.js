// Spares work whose inputs have not changed.

/**
 * A function whose value is made anew only when one of its inputs is another.
 * @template Value
 * @param {() => unknown[]} inputs
 * @param {() => Value} make
 * @returns {() => Value}
 */
export function derived(inputs, make) {
  /** @type {{given: unknown[], value: Value} | undefined} */
  let last;
  return () => {
    const given = inputs();
    if (!last?.given.every((input, i) => input === given[i])) last = { given, value: make() };
    return /** @type {Value} */ (last?.value);
  };
}
