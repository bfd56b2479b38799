// The entry point. Each module registers its custom elements or event listeners on import.
import "./bulk-changes.js";
import "./contact-sheets.js";
import "./document-view.js";
import "./double-click.js";
import "./file-snapshot.js";
import "./forms.js";
import "./history.js";
import "./page-strip.js";
import "./review-desk.js";
import "./session.js";
import "./upload-form.js";
import "./navigation.js";
