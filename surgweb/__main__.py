from surgweb.cli import main

raise SystemExit(main())
