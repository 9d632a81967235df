// A value that survives a reload of this tab, or with `lasting` the tab too. Blocked storage keeps it until one.

export function remembered(name, initial, { lasting = false } = {}) {
  const slot = `rushlight.${name}`;
  const storage = () => (lasting ? localStorage : sessionStorage);
  let value = unlessBlocked(() => JSON.parse(storage().getItem(slot))) ?? initial;
  return {
    get: () => value,
    set(next) {
      value = next;
      unlessBlocked(() => storage().setItem(slot, JSON.stringify(next)));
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
