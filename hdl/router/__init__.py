"""The cognitive packet router of Kocak, Seeber and Terzioglu (2003), with all its parts."""
