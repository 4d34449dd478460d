declare module "fs-native-extensions" {
  export function tryLock(fd: number): boolean;
  export function waitForLockSync(fd: number): void;
  export function swapSync(from: string, to: string): void;
}
