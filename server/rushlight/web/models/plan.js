// What a provisioning plan means, in the words that the catalogue and the consent dialog share.

import { el } from "../shared/dom.js";

const FITS = {
  allowed: ["good", "Fits this machine"],
  reduced: ["caution", "Fits, with a shorter context"],
  insufficient_memory: ["bad", "Too little memory free"],
  device_too_small: ["bad", "Too large for this machine"],
  unknown: ["neutral", "Fit unknown"],
};

export const fitBadge = ({ verdict }) => el("span", { class: `badge ${FITS[verdict][0]}` }, FITS[verdict][1]);

export const doesNotFit = (memory) => FITS[memory?.verdict]?.[0] === "bad";

export const licenceName = ({ spdx }) =>
  spdx === "NOASSERTION" ? "unknown" : spdx.replace(/^LicenseRef-/, "");

export const isExperimental = (plan) => Boolean(plan.maturity?.startsWith("experimental"));
