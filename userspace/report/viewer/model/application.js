// Whether a profile has an application to fold the libraries around.

import { isManaged, ORIGIN } from "../common/kinds.js";
import { libraryFrames } from "./folding.js";
import { weightWithFrame } from "./selection.js";

/** @import { PageData } from "./data.js" */

/** Of the stacks with managed code. With less, the libraries are what the profile is about. */
const LEAST_SHARE_TO_OPEN_FOLDED = 0.02;

/** @param {PageData} data */
export function foldingOf(data) {
  const { origin, kind } = data.frames;
  const ofApplication = origin.map((each) => Number(each === ORIGIN.application));
  if (!ofApplication.includes(1) || !libraryFrames(data).includes(1)) {
    return { isPossible: false, opens: false };
  }
  const ofManaged = kind.map((each) => Number(isManaged(each)));
  const [application, managed] = [ofApplication, ofManaged].map((frames) =>
    weightWithFrame(data, frames),
  );
  const opens = application > 0 && application >= LEAST_SHARE_TO_OPEN_FOLDED * managed;
  return { isPossible: true, opens };
}
