// Folding: each run of library frames in a stack becomes one box, which its first frame names.
//
// Library frames are the managed ones that are known not to be the application's, so the JDK's too.

import { isManaged, ORIGIN } from "../common/kinds.js";

/** @import { PageData } from "./data.js" */

/**
 * By frame. All frames of a method are alike, since they share boxes.
 * @param {Pick<PageData, "frames" | "methods">} data
 */
export function libraryFrames({ frames, methods }) {
  const isLibrary = new Uint8Array(methods.name.length);
  frames.origin.forEach((origin, frame) => {
    const isOthers = origin !== ORIGIN.application && origin !== ORIGIN.none;
    if (isOthers && isManaged(frames.kind[frame])) isLibrary[frames.method[frame]] = 1;
  });
  return frames.origin.map((_, frame) => isLibrary[frames.method[frame]]);
}

/**
 * By node: the first node of the run of library frames that it is in; 0 if it is in none.
 * @param {PageData["nodes"]} nodes
 * @param {Uint8Array} isLibrary by frame
 * @param {Uint8Array} isShown by frame. One that is not shown does not end a run
 */
export function runStartsOf({ frame, parent }, isLibrary, isShown) {
  const starts = new Uint32Array(frame.length);
  for (let node = 1; node < starts.length; node++) {
    if (!isShown[frame[node]]) starts[node] = starts[parent[node]];
    else if (isLibrary[frame[node]]) starts[node] = starts[parent[node]] || node;
  }
  return starts;
}
