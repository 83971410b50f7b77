// Start the views, and then show what the address names.

import { startColors } from "./colors.js";
import { startDetails } from "./details.js";
import { byId } from "./dom.js";
import { startEditing } from "./editing/editing.js";
import { startMap } from "./map/map.js";
import { startPrinting } from "./printing.js";
import { startRising } from "./rising.js";
import { startState } from "./state.js";
import { startTable } from "./table.js";
import { startToolbar } from "./toolbar.js";
import { startTree } from "./tree.js";

byId("explorer").hidden = false;
startEditing();
startColors();
startToolbar();
startTree();
startDetails();
startRising();
startTable();
startMap();
startPrinting();
startState();
