/** Returns the image in a kubelet's `Pulled` event, whether it was downloaded or already on the node. */
export function pulledImageIn(text: string): string | undefined {
  return /^(?:Successfully pulled|Container) image "([\w][\w./:@-]*)"/.exec(text)?.[1];
}
