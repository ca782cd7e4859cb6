export async function runUnblock(..._: unknown[]): Promise<1> {
  return 1;
}
