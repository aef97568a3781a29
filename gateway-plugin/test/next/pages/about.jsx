export const getStaticProps = () => ({ props: { text: 'Free for everyone' } });
export default ({ text }) => <p>{text}</p>;
