/** One entry of a page's drop-down. */
export interface PageOption {
  readonly label: string;
  readonly group?: string | undefined;
  readonly selected: boolean;
  readonly disabled: boolean;
}

/** A control whose pop-up is the browser's own, and so is in no picture of the page. */
export type Picker = { readonly label: string } & (
  | {
      readonly kind: "options";
      readonly multiple: boolean;
      readonly options: readonly PageOption[];
      /** How many more it has than are listed. */
      readonly more: number;
    }
  | {
      readonly kind: "value";
      /** The input's type, such as `date` or `color`. */
      readonly type: string;
      readonly value: string;
      readonly min: string;
      readonly max: string;
      readonly step: string;
    }
);

/** Where a control is in its page's viewport, in CSS pixels. */
export interface ControlBox {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** A file that a lane may upload. */
export interface OfferedFile {
  /** Its folder's name, and its path in that folder. */
  readonly name: string;
  readonly bytes: number;
}

/** What a browser would ask its user in a window of its own. The page takes no input until it is answered. */
export type Question =
  | {
      readonly kind: "dialog";
      readonly type: string;
      readonly origin: string;
      readonly message: string;
      readonly defaultText?: string | undefined;
    }
  /** A reload, or a step in the history, is about to send a form again. */
  | { readonly kind: "resend"; readonly url: string; readonly inFrame: boolean }
  /** The page has edited fields. Unless `certain`, it did not say whether it has. */
  | {
      readonly kind: "leave";
      readonly by: "reload" | "back" | "forward" | "navigate" | "close";
      readonly certain: boolean;
    }
  | (Picker & { readonly box: ControlBox })
  | {
      readonly kind: "files";
      readonly origin: string;
      readonly multiple: boolean;
      readonly files: readonly OfferedFile[];
      /** Why there are none, or why they are not all. */
      readonly note?: string | undefined;
    }
  /** HTTP authentication. Only the scheme Basic can be answered. */
  | {
      readonly kind: "password";
      readonly origin: string;
      readonly scheme: string;
      readonly realm: string;
      /** The last answer was not accepted. */
      readonly rejected: boolean;
    };

/** An answer names its question by this id, which no other question of the lane has. */
export type OpenQuestion = Question & { readonly id: number };

/** What a console shows of a page, besides its picture. */
export interface PageState {
  readonly loading: boolean;
  /** Why it did not load. */
  readonly failure?: string | undefined;
  readonly question?: OpenQuestion | undefined;
}
