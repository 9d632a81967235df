// A string that survives a reload of this tab. Where the browser blocks storage, it lasts until one.

export function remembered(name) {
  const slot = `rushlight.${name}`;
  let value = unlessBlocked(() => sessionStorage.getItem(slot)) ?? "";
  return {
    get: () => value,
    set(next) {
      value = next;
      unlessBlocked(() => sessionStorage.setItem(slot, next));
    },
  };
}

function unlessBlocked(use) {
  try {
    return use();
  } catch {
    return null;
  }
}
