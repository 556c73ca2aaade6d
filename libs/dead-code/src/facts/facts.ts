export interface Import {
  specifier: string;
  /** Unset if any export may be used. */
  names?: string[];
}

/** `*` stands for all. */
export interface Reexport {
  specifier: string;
  imported: string;
  exported: string;
}

export interface Export {
  name: string;
  line: number;
  isType?: boolean;
  usedInside?: boolean;
  /** Working out its value may do something. */
  acts?: boolean;
  /** It cannot be taken out by itself, as when it is destructured. */
  isEntangled?: boolean;
  /** The CSS variable that it declares, if it loads a font. */
  variable?: string;
  /** The files that are named in its declaration and nowhere else. */
  names?: string[];
}

/** What one file says by itself, which is all that is cached. In a path, `*` is any text. */
export interface Facts {
  imports?: Import[];
  reexports?: Reexport[];
  /** Unset if they are not known, as in CommonJS. */
  exports?: Export[];
  /** Strings that may name a file, a folder or a package. */
  strings?: string[];
  /** Strings that may name a file or a package, and whose folders and patterns load nothing. */
  settings?: string[];
  /** Paths that start at the file's own folder. */
  anchored?: string[];
  /** Patterns whose files are imported. */
  loads?: string[];
  /** File names in sentences. */
  prose?: string[];
  /** The components that its template uses, in lower case and without hyphens. */
  tags?: string[];
  /** Equal for files that differ only in white space. */
  digest?: string;
  /** Loading it does something. */
  acts?: boolean;
  /** It has a `#!` line or reads the command line. */
  isProgram?: boolean;
  isBarrel?: boolean;
  /** It declares globals or other modules' types, and so counts without being imported. */
  isAmbient?: boolean;
  hasDecorators?: boolean;
  /** It imports a path that is worked out at run time. */
  loadsUnknown?: boolean;
  listsFolders?: boolean;
  problem?: 'unreadable' | 'unparsed';
}
