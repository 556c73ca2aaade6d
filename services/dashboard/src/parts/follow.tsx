import { Component, createRef, type ReactNode } from 'react';

interface Props {
  label: string;
  /** Is told when the reader leaves the end, and when they return to it. */
  onHold?: (isHeld: boolean) => void;
  children: ReactNode;
}

/** An element in view, and where in the box it stood. */
type Anchor = { element: Element; top: number } | null;

/**
 * Scrolls with what is added at its end. Once the reader has scrolled up, what they see stays where it is. It is a
 * class, since only a class can measure the page just before React changes it.
 */
export class Follow extends Component<Props, { isHeld: boolean }, Anchor> {
  override state = { isHeld: false };
  private readonly box = createRef<HTMLDivElement>();
  private isHeld = false;
  private top = 0;

  override componentDidMount() {
    this.componentDidUpdate(this.props, this.state, null);
  }

  override getSnapshotBeforeUpdate(): Anchor {
    // A scroll event comes a frame late, and an update within that frame would undo the scroll.
    this.look();
    const box = this.box.current;
    if (!box || !this.isHeld) return null;
    const edge = box.getBoundingClientRect().top;
    const element = [...box.children].find(
      (it) => it.tagName !== 'BUTTON' && it.getBoundingClientRect().bottom > edge,
    );
    return element ? { element, top: element.getBoundingClientRect().top - edge } : null;
  }

  override componentDidUpdate(_props: Props, _state: unknown, anchor: Anchor) {
    const box = this.box.current;
    if (!box) return;
    if (!this.isHeld) box.scrollTop = box.scrollHeight;
    else if (anchor?.element.isConnected) {
      const moved = anchor.element.getBoundingClientRect().top - box.getBoundingClientRect().top - anchor.top;
      if (Math.abs(moved) >= 1) box.scrollTop += moved;
    }
    this.top = box.scrollTop;
    this.report();
  }

  private look() {
    const box = this.box.current;
    if (!box) return;
    if (box.scrollHeight - box.scrollTop - box.clientHeight < 2) this.isHeld = false;
    else if (box.scrollTop < this.top) this.isHeld = true;
    this.top = box.scrollTop;
  }

  private report() {
    const { isHeld } = this;
    if (isHeld === this.state.isHeld) return;
    this.setState({ isHeld });
    this.props.onHold?.(isHeld);
  }

  override render() {
    return (
      <div className="following">
        <div
          ref={this.box}
          className="follow"
          role="log"
          aria-label={this.props.label}
          tabIndex={0}
          onScroll={() => {
            this.look();
            this.report();
          }}
        >
          {this.props.children}
        </div>
        {this.state.isHeld && (
          <button
            type="button"
            onClick={() => {
              this.box.current?.scrollTo(0, this.box.current.scrollHeight);
              this.box.current?.focus({ preventScroll: true });
            }}
          >
            Go to the end
          </button>
        )}
      </div>
    );
  }
}
